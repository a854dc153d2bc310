"""The names under which the hooks are installed. The editor guard reads them on every call."""

# In the repository's own config, since the hook folder may be tracked, or shared with others.
INTERPRETER = "prereg.python"
GIT_HOOKS = ("pre-commit", "pre-merge-commit", "pre-push", "reference-transaction")
PRE_COMMIT_CONFIG, PRE_COMMIT_ID = ".pre-commit-config.yaml", "prereg-check"
SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"
SERVED_BY = "prereg hooks pre-tool-use"
