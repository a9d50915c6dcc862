#!/usr/bin/env bash
# Usage: dkms-package.sh FOLDER
#
# Makes cody-gpu-dkms_VERSION_all.deb in FOLDER and prints its path. Installed on a board, it has
# DKMS build the kernel module for each of the board's kernels.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../cloud/image/common.sh"

[[ $# == 1 && -d $1 ]] || die "usage: dkms-package.sh FOLDER"
version=$(sed -n 's/^project(cody VERSION \([0-9.]*\) .*/\1/p' "$root/CMakeLists.txt")
package=$(realpath "$1")/cody-gpu-dkms_${version}_all.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source=$work/usr/src/cody-gpu-$version
cd "$root"

chmod 755 "$work"
mkdir -p "$source" "$work/DEBIAN"
mapfile -t files < <(with_headers client/module/*.c)
cp --parents --no-preserve=mode client/module/Kbuild "${files[@]}" "$source"
sed "s/@VERSION@/$version/" client/module/dkms.conf >"$source/dkms.conf"
install -Dm644 -t "$work/usr/lib/systemd/system/gpushimd.service.d" deploy/cody-gpu.conf
install -Dm644 LICENSE "$work/usr/share/doc/cody-gpu-dkms/copyright"

cat >"$work/DEBIAN/control" <<END
Package: cody-gpu-dkms
Version: $version
Architecture: all
Maintainer: The cody project
Depends: dkms
Section: kernel
Priority: optional
Description: kernel module that lends a Mali or V3D GPU to cody
 It binds to the GPU in the stock driver's place, and is loaded only when asked for.
END
cat >"$work/DEBIAN/postinst" <<END
#!/bin/sh
set -e
[ "\$1" != configure ] || /usr/lib/dkms/common.postinst cody-gpu $version
END
cat >"$work/DEBIAN/prerm" <<END
#!/bin/sh
set -e
[ -z "\$(dkms status cody-gpu/$version)" ] || dkms remove cody-gpu/$version --all
END
chmod 755 "$work"/DEBIAN/{postinst,prerm}
dpkg-deb --root-owner-group --build "$work" "$package" >/dev/null
echo "$package"
