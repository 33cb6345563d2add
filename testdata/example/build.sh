#!/bin/sh
# Rebuilds the example's objects, which are committed so that ltolink can be tried with no compiler.
# GCC records its working folder in an object, so they are built in a neutral one.
set -eu
cd "$(dirname "$0")"
for source in main.c text.c; do
    (cd / && ${CC:-gcc-12} -O2 -fno-inline -fno-ipa-cp -fno-ipa-sra -fno-ipa-icf -flto -frandom-seed="$source" \
        -xc -c - -o "$OLDPWD/${source%.c}.o") <<END
#line 1 "$source"
$(cat "$source")
END
done
