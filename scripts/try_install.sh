#!/usr/bin/env bash
# Install shelfwise as a user would, in a new environment outside the checkout, and use it.
# Usage: scripts/try_install.sh wheel|git pinned|newest|lowest [PYTHON]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
from=$1 versions=$2 python=${3:-python3}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset SHELFWISE_DATA PYTHONPATH
export NUMBA_CACHE_DIR=$scratch/kernels PIP_DISABLE_PIP_VERSION_CHECK=1
"$python" -m venv env
PATH=$scratch/env/bin:$PATH

case $versions in
  pinned) cp "$checkout/constraints.txt" . ;;
  newest) touch constraints.txt ;;
  lowest) sed -n '/^dependencies/,/^dev/p' "$checkout/pyproject.toml" |
            grep -oE '[a-z0-9-]+>=[0-9a-z.]+' | sed 's/>=/==/' > constraints.txt ;;
esac
case $from in
  wheel) pip wheel --quiet --no-deps "$checkout"; package=$(echo "$scratch"/shelfwise-*.whl) ;;
  git) package="git+file://$checkout" ;;
esac
pip install --quiet -c constraints.txt "$package"

python - <<'PYTHON'
from importlib.resources import files
import shelfwise as sw

assert (files(sw) / "py.typed").is_file()
sw.simulate_prices(300, brands=2).data.write_csv("mine.csv", separator=";", decimal_comma=True)
PYTHON
mine=(price mine.csv --price price --size size --linear)
shelfwise demo --out demo > /dev/null
shelfwise "${mine[@]}" --group brand --out mine > /dev/null
shelfwise price mine/fit.nc --appraise mine.csv --json | python -m json.tool > /dev/null

(shelfwise serve mine/fit.nc 2>&1 || true) | grep -qF '[app]'
(shelfwise "${mine[@]}" --by brand 2>&1 || true) | grep -qF '[cluster]'
if [ "$versions" != pinned ]; then  # the tests cover the pinned extras
  pip install --quiet -c constraints.txt "shelfwise[app,cluster]"
  shelfwise "${mine[@]}" --by brand > /dev/null
  shelfwise serve mine/fit.nc --port 8765 > /dev/null &
  trap 'kill $!; rm -rf "$scratch"' EXIT
  curl --silent --fail --retry 30 --retry-connrefused --retry-delay 1 --noproxy '*' \
    http://127.0.0.1:8765/ > /dev/null
fi
echo "$(python --version), from $from, with the $versions versions: it works."
