about:
  title: HWRT database of handwritten symbols
  credit: Martin Thoma, from drawings by the users of Detexify (Daniel Kirsch) and write-math.com
  citation: Martin Thoma. HWRT database of handwritten symbols. 2015. doi:10.5281/zenodo.50022
  homepage: https://zenodo.org/record/50022
  terms:
    summary: ODbL 1.0. It may be redistributed with credit, under the same licence.
    license: odbl
    redistribution: permitted
  flaws:
    - User ids are unreliable, and one id covers all of Detexify.
rows: {train: 151159, test: 17074}
downloads:
  - url: https://zenodo.org/record/50022/files/2015-01-28-data.tar  # bzip2, despite its name
    md5: 2bf1d089ce65c0a39e57064516f1bd1c
layouts:
  - format: strokes
    classes: symbols.csv
    optional_sets: true
    sets:
      train: {images: train-data.csv}
      test: {images: test-data.csv}
shared_writers: ["16925"]
unconfirmed:
  - Only an MD5 is known, from documentation. The layout was seen in a rewritten sample, not in the released file.
