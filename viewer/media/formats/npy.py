"""NumPy's .npy and .npz, never unpickled."""

from __future__ import annotations

import struct
from typing import IO

from numpy.lib import format as npy

from viewer.media.formats.decoder import CutOffError, UnsupportedError
from viewer.media.formats.stacked import StackDecoder, choose_layer
from viewer.media.stacks.arrays import array_stack
from viewer.media.stacks.file_array import FileArray

_ZIP_HEADER = struct.Struct("<26xHH")


class Npy(StackDecoder):
    def read_header(self) -> None:
        self.use_array(_array_in(self.file), self.file_bytes)

    def use_array(self, array: FileArray, end: int) -> None:
        if array.dtype.kind not in "biuf":
            raise UnsupportedError(
                "pickled objects" if array.dtype.hasobject else f"values of type {array.dtype}"
            )
        self.use(array_stack(array, self.name, self.options))
        if array.offset + array.nbytes > end:
            raise CutOffError


class Npz(Npy):
    takes = Npy.takes | {"layer"}

    def read_header(self) -> None:
        import zipfile

        try:
            archive = zipfile.ZipFile(self.file)
        except zipfile.BadZipFile as error:  # The directory is at the end.
            raise CutOffError from error
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        arrays = (_array_in(archive.open(member)) for member in members)
        pictures = [i for i, each in enumerate(arrays) if len(each.shape) > 1 and each.dtype.kind in "biuf"]
        if not pictures:
            raise UnsupportedError("only lists, scalars or objects")
        names = [member.filename.removesuffix(".npy") for member in members]
        usual = pictures[0] if len(pictures) == 1 else None
        if usual is None and self.options.layer is None:
            order = pictures + sorted(set(range(len(names))) - set(pictures))
            names, members = [names[i] for i in order], [members[i] for i in order]
        member = members[choose_layer(self, names, "array", usual)]
        if member.compress_type != zipfile.ZIP_STORED:
            self.use_array(_array_in(archive.open(member)), member.file_size)
            return
        # To seek in a stored member, Python 3.11's zipfile would read all that comes before.
        self.file.seek(member.header_offset)
        start = self.file.seek(sum(_ZIP_HEADER.unpack(self.file.read(_ZIP_HEADER.size))), 1)
        self.use_array(_array_in(self.file), start + member.file_size)


def _array_in(file: IO[bytes]) -> FileArray:
    """The array whose header is at the file's position."""
    major, _ = npy.read_magic(file)
    read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, is_fortran, dtype = read(file)
    return FileArray(file, file.tell(), shape, dtype, is_fortran)
