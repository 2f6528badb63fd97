about:
  title: Detexify's recordings
  credit: Daniel Kirsch, from drawings by the users of Detexify
  homepage: https://github.com/kirel/detexify-next
  terms:
    summary: ODbL 1.0, which covers the recordings from Detexify's old database. They may be redistributed with credit,
      under the same licence. The release's 176 newer recordings have no stated licence, and are left out.
    license: odbl
    redistribution: permitted
  flaws:
    - The recordings have no times and no writers, and each was stretched to run from 0 to 1.
    - A user chose each label from Detexify's suggestions, and some chose wrongly.
    - The release lists 60 bad samples in reviews/rejected-samples.json. They are left out if the copy read has that file.
terms_if:
  - setting: newer_recordings
    value: keep
    terms:
      summary: ODbL 1.0 for the recordings from Detexify's old database. The release's 176 newer recordings have no stated
        licence, and are included because of the setting newer_recordings.
      license: other
since: 2
rows: 39554
downloads:
  - url: https://github.com/kirel/detexify-next/archive/6831c8178c34.zip
layouts:
  - format: detexify
    newer_recordings: reject
    classes: packages/data/source/symbols.json
    sets:
      all: {images: "packages/data/source/samples/*.jsonl"}
  - format: detexify
    newer_recordings: reject
    sets:
      all: {images: "samples/*.jsonl"}
unconfirmed:
  - GitHub's archive of a commit has no stable checksum, and its layout comes from documentation.
  - The bad samples and the newer recordings were not in the part that was read. Their form comes from the repository.
