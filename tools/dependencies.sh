# shellcheck shell=bash disable=SC2034
# What the commands of tools/dev need, and how to get it. Packages go by their Debian names.

program_packages=(g++ cmake ninja-build ccache libboost-dev libsimdjson-dev zlib1g-dev libcli11-dev libeigen3-dev)
test_packages=("${program_packages[@]}" doctest-dev python3 z3)
mlir_packages=(libmlir-19-dev mlir-19-tools llvm-19-dev)

torch=${XDG_CACHE_HOME:-$HOME/.cache}/graft/torch
pytorch_packages=(python=3.12 pytorch-cpu=2.13.0 safetensors numpy)
torch_packages=("${pytorch_packages[@]}" ruff mypy pip nanobind scikit-build-core)

model_libraries=${XDG_CACHE_HOME:-$HOME/.cache}/graft/model-libraries
model_library_packages=("${pytorch_packages[@]}" timm 'torchvision=*=cpu*' transformers diffusers)

gxx=${XDG_CACHE_HOME:-$HOME/.cache}/graft/gxx

fail() {
  echo "tools/dev: $*" >&2
  exit 1
}

# Installs those of the given packages that are missing. Without apt it only names them.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "tools/dev: this command needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo is missing; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "tools/dev: installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Creates a conda environment at $2 with the further arguments from conda-forge. $1 says what it is.
create_environment() {
  command -v micromamba >/dev/null ||
    fail "micromamba is not on PATH. Install it, or create a conda environment at $2 with: ${*:3}"
  echo "tools/dev: installing $1 in $2"
  micromamba create --yes --quiet --prefix "$2" --channel conda-forge "${@:3}"
}

# Creates the Python environment at $torch, with PyTorch, the linters and what builds the module, unless it is there.
need_torch() {
  [[ -x $torch/bin/mypy && -x $torch/bin/torchrun && -d $torch/lib/python3.12/site-packages/nanobind ]] ||
    create_environment PyTorch "$torch" "${torch_packages[@]}"
}

# Creates the Python environment at $model_libraries, with PyTorch and libraries of models, unless it is there.
need_model_libraries() {
  [[ -x $model_libraries/bin/diffusers-cli && -x $model_libraries/bin/torchrun ]] ||
    create_environment "PyTorch's model libraries" "$model_libraries" "${model_library_packages[@]}"
}

# Installs a current g++ at $gxx, unless it is there.
need_gxx() {
  [[ -x $gxx/bin/g++ ]] || create_environment "a current g++" "$gxx" gxx
}
