"""Makes Hermes importable, and calls `answer` in the script that it is given."""

import json
import os
import site
import sys
from pathlib import Path


def add_checkout(checkout):
    """Hermes's own start-up is avoided, since it may repair or update the installation."""
    sys.path.insert(0, str(checkout))
    from pm.environments import committed_venv, site_packages  # type: ignore

    # The home that holds the checkout records where its dependencies are. It is only read.
    scratch_home = os.environ["HERMES_HOME"]
    os.environ["HERMES_HOME"] = str(checkout.parent)
    venv = committed_venv(checkout)
    os.environ["HERMES_HOME"] = scratch_home
    if venv:
        site.addsitedir(str(site_packages(venv)))


script, question_file, answer_file = sys.argv[1:4]
if len(sys.argv) > 4:
    add_checkout(Path(sys.argv[4]))
names = {}
exec(script, names)  # noqa: S102 (the script is hermesctl's own)
result = names["answer"](json.loads(Path(question_file).read_bytes()))
Path(answer_file).write_text(json.dumps(result, default=str))
