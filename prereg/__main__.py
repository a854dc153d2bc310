from .cli import main  # pyright: ignore[reportMissingImports]

raise SystemExit(main())
