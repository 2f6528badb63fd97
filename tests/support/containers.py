"""Writers of HDF5, mat 7.3, workbooks, ARFF and gnt, from their specifications. They share no code with the readers."""

import io
import struct

import h5py
import numpy as np
import openpyxl


def hdf5(arrays, **options):
    file = io.BytesIO()
    with h5py.File(file, "w") as written:
        for name, array in arrays.items():
            if options:
                written.create_dataset(name, data=array, **options)
            else:
                written[name] = array
    return file.getvalue()


def mat73(**variables):
    """As MATLAB saves with -v7.3: a list is a cell array, a dict is a struct, and every array's axes are reversed."""

    def write(group, name, value):
        if isinstance(value, dict):
            item, kind = group.create_group(name), "struct"
            for field, content in value.items():
                write(item, field, content)
        elif isinstance(value, list):
            store = written.require_group("#refs#")
            references = [[write(store, str(len(store)), content).ref for content in value]]
            item, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
        elif isinstance(value, str):
            item, kind = group.create_dataset(name, data=np.array([[ord(c)] for c in value], np.uint16)), "char"
        else:
            matrix = value[:, None] if value.ndim == 1 else value
            item, kind = group.create_dataset(name, data=matrix.T), value.dtype.name.replace("float64", "double")
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    file = io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as written:
        for name, value in variables.items():
            write(written, name, value)
    header = b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(116) + bytes(8) + b"\0\2IM"
    return header + file.getvalue()[len(header) :]


def workbook(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def arff(attributes, rows):
    declared = [f"@attribute {name} {kind}" for name, kind in attributes.items()]
    return "\n".join(["% A comment", "@relation digits", "", *declared, "", "@data", *rows, "%", ""])


def gnt(images, characters):
    return b"".join(
        struct.pack("<I2sHH", 10 + image.size, character.encode("gbk"), *image.shape[::-1]) + image.tobytes()
        for image, character in zip(images, characters, strict=True)
    )
