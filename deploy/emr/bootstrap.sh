#!/usr/bin/env bash
# Installs reelsift on a node of EMR 7 (Amazon Linux 2023). conf/emr.conf runs it on each.
#
#   bootstrap.sh FOLDER [PREFIX]
#
# FOLDER holds reelsift's wheel and, to give nodes the driver's versions, a constraints.txt.
# Wheels of dependencies in it are used too. Tasks then run PREFIX/bin/python.
set -euo pipefail
shopt -s nullglob
umask 022 # Tasks run as another user.

folder=${1:?usage: bootstrap.sh FOLDER [PREFIX]}
prefix=${2:-/mnt/reelsift} # The root volume is small.

wheels=("$folder"/reelsift-*.whl)
if ((${#wheels[@]} != 1)); then
    echo "$folder must hold exactly one reelsift wheel; run: pip wheel --no-deps -w dist ." >&2
    exit 2
fi
options=(--quiet --no-input --prefer-binary --retries 10 --find-links "$folder")
if [[ -f $folder/constraints.txt ]]; then options+=(--constraint "$folder/constraints.txt"); fi

mkdir -p "$prefix" 2>/dev/null || sudo install -d -o "$(id -un)" "$prefix"

# Amazon Linux's python3 is 3.9. uv finds a newer one on the node, or else downloads it.
python3 -m venv "$prefix/uv"
"$prefix/uv/bin/pip" install "${options[@]}" uv
UV_PYTHON_INSTALL_DIR=$prefix/python "$prefix/uv/bin/uv" run --no-project --python 3.15 \
    python -m venv "$prefix"
"$prefix/bin/python" -m pip install "${options[@]}" "${wheels[0]}[emr]"

# Better that the cluster fails to start than that every task fails.
"$prefix/bin/python" -I -W ignore - <<'PYTHON'
import av, cv2, mrjob.job, numba, pyarrow.parquet, reelsift.store.s3, reelsift_jobs

av.Codec("h264", "r")
print("reelsift is ready")
PYTHON
