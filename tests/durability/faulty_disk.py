"""An apsw VFS whose disk fills up, or loses power and with it every write not yet synced."""

import itertools
import threading
from pathlib import Path

import apsw

_names = itertools.count()


class FaultyDisk(apsw.VFS):
    """The fault strikes at commit number `at`. A full disk stays full for `lasting` commits."""

    def __init__(self, fault=None, at=0, lasting=1):
        self.name = f"faulty-{next(_names)}"
        super().__init__(self.name, "")
        self.fault, self.at, self.lasting = fault, at, lasting
        self.commits = 0
        self.is_armed = False
        self.struck = threading.Event()
        self.synced = {}  # what each file would hold after a power loss

    def xOpen(self, name, flags):
        if name is None:
            return apsw.VFSFile("", name, flags)
        return FaultyFile(self, name, flags)

    def xDelete(self, name, sync_folder):
        if not self.has_lost_power:
            self.synced.pop(name, None)
        super().xDelete(name, sync_folder)

    @property
    def has_lost_power(self):
        return self.fault == "power" and self.struck.is_set()

    def is_due(self, fault):
        return self.is_armed and self.fault == fault and self.commits >= self.at

    def restore_power(self, database):
        """Leave the files as the platters had them."""
        for suffix in ("", "-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        for name, content in self.synced.items():
            Path(name).write_bytes(content)


class FaultyFile(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        self.disk = disk
        self.path = name if isinstance(name, str) else name.filename()
        super().__init__("", name, flags)
        if self.path not in disk.synced:
            disk.synced[self.path] = self._content()

    def xWrite(self, data, offset):
        disk = self.disk
        if disk.has_lost_power:
            raise apsw.IOError("no power")
        if disk.is_due("full") and disk.lasting:
            disk.lasting -= 1
            disk.struck.set()
            raise apsw.FullError("no space")
        super().xWrite(data, offset)

    def xSync(self, flags):
        disk = self.disk
        if disk.is_due("power"):
            disk.struck.set()
            raise apsw.IOError("no power")
        disk.synced[self.path] = self._content()
        disk.commits += disk.is_armed

    def _content(self):
        size = self.xFileSize()
        return self.xRead(size, 0) if size else b""
