#!/bin/sh
# Rebuilds the files that the fuzzer starts from. Findings are inputs for these very files, so replay them afterwards.
# Compilers record their working folder, so the files are built in a neutral one.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/seeds
trap 'rm -r /tmp/seeds' EXIT
cd /tmp/seeds
cp "$here/library.cc" "$here/twins.cc" "$here/user.c" .
g++-12 -O2 -fPIC -flto -frandom-seed=1 -c library.cc
g++-12 -O2 -flto -frandom-seed=3 -c twins.cc
gcc-12 -O2 -flto -frandom-seed=2 -c user.c
gcc-ar-12 rcsD library.a library.o
g++-12 -O2 -g1 -fPIC -ffunction-sections -c library.cc -o ordinary.o
g++-12 -O2 -fPIC -shared -s -nostdlib -Wl,-z,noseparate-code,--version-script="$here/exports.map" library.cc -o shared.so
clang++-19 -O1 -fPIC -flto=thin -c library.cc -o module.bc
clang++-19 -O1 -fPIC -S -emit-llvm library.cc -o module.ll
cp library.o twins.o user.o library.a ordinary.o shared.so module.bc module.ll "$here"
