import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))  # `validation` is no part of the package
