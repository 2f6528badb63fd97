about:
  title: HWRT database of handwritten symbols
  credit: Martin Thoma, from drawings by the users of Detexify (Daniel Kirsch) and write-math.com
  date: 2015
  citation: Martin Thoma. HWRT database of handwritten symbols. 2015. doi:10.5281/zenodo.50022
  homepage: https://zenodo.org/records/50022
  terms:
    summary: ODbL 1.0. It may be redistributed with credit, under the same licence.
    license: odbl
    redistribution: permitted
  flaws:
    - User ids are unreliable, and one id covers all of Detexify.
rows: {train: 151159, test: 17074}
downloads:
  - url: https://zenodo.org/records/50022/files/2015-01-28-data.tar  # bzip2, despite its name
    sha256: b96feafd71b01f1623997dff3cc8ac4d18628d128cee1b3df1880518bba3ea4a
layouts:
  - format: strokes
    classes: symbols.csv
    full_size: 32  # As HASY was drawn.
    optional_sets: true
    sets:
      train: {images: train-data.csv}
      test: {images: test-data.csv}
shared_writers: ["16925"]
unconfirmed:
  - The checksum comes from documentation. The layout was seen in a rewritten sample, not in the released file.
