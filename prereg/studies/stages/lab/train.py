import argparse
import json

from .model import predict, read

parser = argparse.ArgumentParser()
parser.add_argument("--k", type=int)
model = {"k": parser.parse_args().k, "rows": read("data/train.csv")}
hits = [predict(model, point) == label for point, label in read("data/validation.csv")]
with open("model.json", "w") as file:
    json.dump(model, file)
with open("metrics.json", "w") as file:
    json.dump(
        {"accuracy": sum(hits) / len(hits), "config": {"k": model["k"]}, "note": "ok"},
        file,
        indent=2,
    )
