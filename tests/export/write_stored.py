"""Write the files that ``test_stored.py`` lacks. Those that exist are left alone."""

import json
from pathlib import Path

if __name__ == "__main__":
    from test_stored import ESTIMATORS, example, files, record

    for name in ESTIMATORS:
        for path, write in files(name).items():
            if not path.exists():
                model = example(name)
                Path(f"{path}.answers").write_text(json.dumps(record(model)))
                path.write_bytes(write(model))
                print("Wrote", path.name)
