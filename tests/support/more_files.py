"""Files in the formats that clview reads and does not write."""

import io
import struct

import imagecodecs
import numpy as np
import tifffile


def dds(width, height, data, dxgi=None, bits=0, masks=(0, 0, 0, 0), caps=0):
    flags, code = (4, b"DX10") if dxgi else (0x40 | bool(masks[3]), bytes(4))
    header = struct.pack("<3I", 0x1007, height, width) + bytes(56)
    header += struct.pack("<II4sI4III12x", 32, flags, code, bits, *masks, 0x1000, caps)
    return b"DDS \x7c\0\0\0" + header + (struct.pack("<5I", dxgi, 3, 0, 1, 0) if dxgi else b"") + data


def psd(pixels, mode=3, layers=0, version=1, is_packed=False, resources=()):
    """Only the count of `layers` is written, which is negative where the picture is transparent."""
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(pixels.dtype.newbyteorder(">"), order="C")
    data = b"8BPS" + struct.pack(">H6xHIIHH4x", version, *planes.shape, 8 * pixels.itemsize, mode)
    blocks = b"".join(
        b"8BIM" + struct.pack(">H2xI", key, len(body)) + body + bytes(len(body) % 2)
        for key, body in resources
    )
    section = (2).to_bytes(4 * version) + layers.to_bytes(2, signed=True) if layers else b""
    data += len(blocks).to_bytes(4) + blocks + len(section).to_bytes(4 * version) + section
    if not is_packed:
        return data + b"\0\0" + planes.tobytes()
    rows = [imagecodecs.packbits_encode(row.tobytes()) for plane in planes for row in plane]
    return data + b"\0\1" + b"".join([*(len(row).to_bytes(2 * version) for row in rows), *rows])


def dng(rgb, neutral, orientation=1, xmp=b""):
    """An even field of the sensor's 12-bit `rgb`, behind a first page that is a blue thumbnail."""
    red, green, blue = rgb
    mosaic = np.tile(np.array([[red, green], [green, blue]], np.uint16), (32, 48))
    rgb_from_xyz = 32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570
    tags = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, [n for each in rgb_from_xyz for n in (each, 10000)]),
        (50728, "2I", 3, [n for each in neutral for n in (round(each * 1000), 1000)]),
        (50778, "H", 1, 21),
        *[(700, "B", len(xmp), xmp)] * bool(xmp),
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        thumbnail = np.full((16, 24, 3), (0, 0, 200), np.uint8)
        writer.write(thumbnail, subfiletype=1, subifds=1, extratags=tags, metadata=None)
        writer.write(mosaic, photometric="cfa", extratags=sensor, metadata=None)
    return file.getvalue()


def dicom(pixels, model="MONOCHROME2", bits=None, syntax="1.2.840.10008.1.2.1", encode=None, **tags):
    from pydicom import Dataset
    from pydicom.encaps import encapsulate

    record = Dataset()
    record.set_pixel_data(pixels, model, bits or 8 * pixels.itemsize)
    record.update({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.7", **tags})
    record.file_meta.TransferSyntaxUID = syntax
    if encode:
        frames = pixels if record.get("NumberOfFrames", 1) > 1 else [pixels]
        record.PixelData = encapsulate([bytes(encode(frame)) for frame in frames])
        record["PixelData"].VR = "OB"
    record.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def fits(*images, is_compressed=False, **cards):
    from astropy.io import fits

    units = [(fits.CompImageHDU if is_compressed else fits.ImageHDU)(image) for image in images]
    for index, unit in enumerate(units):
        unit.header.update(cards, EXTNAME=("SCI", "ERR")[index])
    fits.HDUList([fits.PrimaryHDU(), *units]).writeto(file := io.BytesIO())
    return file.getvalue()
