"""Paths and URIs, on any file system that pyarrow knows."""

import os
import posixpath
import re
import string
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import pyarrow as pa
from pyarrow import fs

from mtm.errors import UserError, may_pass

# Only HDFS has a port after its host. Elsewhere a colon there starts a secret, which may hold slashes.
_KEY_AND_SECRET = re.compile(r"""(?<!hdfs)(?<!viewfs)://[^\s/@:"]*:([^\s@"]*)@""")
_SECRET_OPTION = re.compile(r"""([?&](?:sig|client_secret)=)[^\s&"'\\]*""", re.IGNORECASE)


def is_uri(location: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", location) is not None


def without_credentials(text: str) -> str:
    """For logs and `run.json`: the text without the key, secret or signature of any URI in it."""
    return _SECRET_OPTION.sub(r"\1", _KEY_AND_SECRET.sub("://", text))


def resolve(location: str) -> tuple[fs.FileSystem, str]:
    """The file system of a path or URI, and the absolute path within it."""
    if not is_uri(location):
        return fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(location))
    escaped = quote(location, safe=string.punctuation)  # people type spaces and accents as they are
    escaped = _KEY_AND_SECRET.sub(lambda found: "://" + found[0][3:].replace("/", "%2F"), escaped, count=1)
    try:
        return fs.FileSystem.from_uri(re.sub(r"^s3[an]://", "s3://", escaped))
    except (pa.ArrowException, OSError) as error:
        if may_pass(error):  # S3 is asked for the bucket's region
            raise
        cause = without_credentials(f"cannot open {location}: {error}")
        raise UserError(f"{cause}; give a path or a file, s3, gs, abfs or hdfs URI") from error


@dataclass(frozen=True)
class Location:
    """A file or folder that the driver and the executors can both reach."""

    filesystem: fs.FileSystem
    path: str

    @classmethod
    def of(cls, location: str | os.PathLike[str]) -> "Location":
        filesystem, path = resolve(os.fspath(location))
        return cls(filesystem, path.rstrip("/") or "/")

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, posixpath.join(self.path, name))

    def __str__(self) -> str:
        return self.path

    @property
    def parent(self) -> "Location":
        return Location(self.filesystem, posixpath.dirname(self.path))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_local(self) -> bool:
        return self.filesystem.type_name == "local"

    @property
    def _is_object_store(self) -> bool:
        return self.filesystem.type_name in ("s3", "gcs", "abfs")

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == fs.FileType.Directory

    def children(self) -> list["Location"]:
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [Location(self.filesystem, path) for path in sorted(info.path for info in found)]

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        """Write a file that appears whole or not at all, so that a retried task cannot leave half of one."""
        if not self._is_object_store:
            self.filesystem.create_dir(self.parent.path)
        # An upload needs a draft too: pyarrow completes it even when the writing fails.
        draft = self.parent / f".{self.name}.{uuid.uuid4().hex}"
        with self.filesystem.open_output_stream(draft.path, compression=None) as file:
            yield file
        draft.move_to(self)

    def write_bytes(self, content: bytes) -> None:
        with self.create() as file:
            file.write(content)

    def move_to(self, target: "Location") -> None:
        if not self._is_object_store:
            self.filesystem.move(self.path, target.path)
        elif self.is_folder():  # they have no renames
            for child in self.children():
                child.move_to(target / child.name)
        else:
            self.filesystem.copy_file(self.path, target.path)
            self.filesystem.delete_file(self.path)

    def delete(self) -> None:
        if self.is_folder():
            self.filesystem.delete_dir(self.path)
        elif self.exists():
            self.filesystem.delete_file(self.path)
