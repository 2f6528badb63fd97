about:
  title: Detexify's recordings
  credit: Daniel Kirsch, from drawings by the users of Detexify
  homepage: https://github.com/kirel/detexify-next
  terms:
    summary: ODbL 1.0. It may be redistributed with credit, under the same licence.
    license: odbl
    redistribution: permitted
  flaws:
    - The recordings have no times and no writers, and each was stretched to run from 0 to 1.
    - A user chose each label from Detexify's suggestions, and some chose wrongly.
since: 2
rows: 39554
downloads:
  - url: https://github.com/kirel/detexify-next/archive/6831c8178c34.zip
layouts:
  - format: detexify
    classes: packages/data/source/symbols.json
    sets:
      all: {images: "packages/data/source/samples/*.jsonl"}
  - format: detexify
    sets:
      all: {images: "samples/*.jsonl"}
unconfirmed:
  - GitHub's archive of a commit has no stable checksum, and its layout comes from documentation.
