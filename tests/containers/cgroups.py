"""What the kernel counts for a container, under either version of cgroups. `docker stats` hides a squeeze."""

from pathlib import Path

from tests.containers.stack import as_root

MB = 2**20
VERSION_1 = Path("/sys/fs/cgroup/memory")


async def remove_empty(name):
    """Docker makes a parent cgroup when it is named, and leaves it behind."""
    for folder in (*VERSION_1.parent.glob(name), *VERSION_1.parent.glob(f"*/{name}")):
        await as_root("rmdir", folder, check=False)


class Cgroup:
    def __init__(self, folder):
        self.folder, self.old = folder, folder.is_relative_to(VERSION_1)

    @classmethod
    def of(cls, container):
        lines = Path(f"/proc/{container['State']['Pid']}/cgroup").read_text().splitlines()
        paths = dict(line.split(":", 2)[1:] for line in lines)
        if "memory" in paths:
            return cls(VERSION_1 / paths["memory"].lstrip("/"))
        return cls(VERSION_1.parent / paths[""].lstrip("/"))

    def parent(self):
        return Cgroup(self.folder.parent)

    async def limit(self, megabytes):
        """With no swap to hide in, where the kernel counts swap."""
        size = megabytes * MB
        if self.old:
            memory, swap = ("memory.limit_in_bytes", size), ("memory.memsw.limit_in_bytes", size)
        else:
            memory, swap = ("memory.max", size), ("memory.swap.max", 0)
        for name, value in (memory, swap) if (self.folder / swap[0]).exists() else (memory,):
            await as_root("tee", self.folder / name, stdin=str(value).encode())

    def _counts(self, name):
        return {
            key: int(value) for key, value in map(str.split, (self.folder / name).read_text().splitlines())
        }

    def heap(self):
        """In MB, of all its processes: what the kernel cannot drop and read again from disk."""
        counts = self._counts("memory.stat")
        names = ("total_rss", "total_shmem") if self.old else ("anon", "shmem")
        return sum(counts[name] for name in names) / MB

    def rereads(self):
        """How often a process has had to wait for a page from disk, such as one of its own code."""
        return self._counts("memory.stat")["total_pgmajfault" if self.old else "pgmajfault"]

    def kills(self):
        return self._counts("memory.oom_control" if self.old else "memory.events")["oom_kill"]
