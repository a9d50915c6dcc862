"""A Debian system with systemd, udev and cody's arm64 package, to run on the simulated board."""
import subprocess
from pathlib import Path

from harness import CACHE, ROOT

LIBRARIES = "libcjson1 libexif12 libjpeg62-turbo libjson-c5 libpcre2-8-0 libpng16-16t64 " \
            "libprotobuf-c1 libssl3t64 libuv1t64 libzimg2".split()

# Starts it from the image on /opt, as the first process of a namespace.
SYSTEMD = """
mkdir /tmp/root; mount -t tmpfs -o mode=755 none /tmp/root; cd /tmp/root
mkdir dev opt proc run share sys tmp usr var; chmod 1777 tmp
cp -a /opt/etc .; cp /etc/hosts /etc/passwd etc; echo root:x:0: >etc/group
for name in bin lib sbin; do ln -s usr/$name .; done
for name in dev opt share; do mount --bind /$name $name; done
mount --bind /opt/usr usr; mount -t sysfs none sys; mount -t tmpfs -o mode=755 none run
for name in ldconfig systemd-firstboot systemd-hwdb-update systemd-journal-catalog-update \
systemd-sysusers systemd-udev-trigger; do ln -s /dev/null etc/systemd/system/$name.service; done
printf %032d 1 >etc/machine-id
setsid unshare -m -p -f env -i container=simboard /bin/busybox chroot . \
/usr/lib/systemd/systemd --unit=basic.target --log-target=journal --show-status=no \
</dev/null >/tmp/systemd.log 2>&1 &
"""


def output(*command):
    return subprocess.check_output(command, text=True).strip()


def make_service_root(folder):
    """Returns the image. The kernel module's package is apart, under module/."""
    debian, root = CACHE / "simboard/systemd", folder / "root"
    output(ROOT / "scripts/debian-root.sh", "trixie", "arm64", debian, "systemd", "udev", "dash",
           "coreutils", "util-linux", *LIBRARIES)
    output("cp", "-a", debian, root)
    build = Path(output(ROOT / "scripts/arm64-build.sh"))
    output("cpack", "--config", build / "CPackConfig.cmake", "-D", "CPACK_COMPONENTS_ALL=client",
           "-B", folder)
    [package] = folder.glob("cody_*_arm64.deb")
    output("dpkg-deb", "--extract", package, root)
    output("dpkg-deb", "--extract", output(ROOT / "scripts/dkms-package.sh", folder),
           root / "module")
    output("mkfs.erofs", "--quiet", "--all-root", "-x-1", folder / "root.erofs", root)
    return folder / "root.erofs"
