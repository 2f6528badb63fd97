about:
  title: HASYv2
  credit: Martin Thoma, from drawings by the users of Detexify (Daniel Kirsch) and write-math.com
  date: 2017
  citation: Martin Thoma. The HASYv2 dataset. 2017. arXiv:1701.08380, doi:10.5281/zenodo.259444
  homepage: https://zenodo.org/records/259444
  terms:
    summary: ODbL 1.0. It may be redistributed with credit, under the same licence.
    license: odbl
    redistribution: permitted
  flaws:
    - Some classes cannot be told apart by shape, such as \sum and \Sigma.
    - Some labels are wrong; the author lists errata in the project's repository.
    - User ids are unreliable, and one id covers all of Detexify (91.4% of the rows).
    - The archive's README says 168,236 images. There are 168,233.
rows: 168233
downloads:
  - url: https://zenodo.org/records/259444/files/HASYv2.tar.bz2
    sha256: 7c3ffe709e8c2b83f6ab7d8afc79f7b5f46421657981b1752d22a0ed0052aa2d
layouts:
  - {format: hasy}
shared_writers: ["16925"]
unconfirmed:
  - The checksum, and the layout of the verification task's train.csv, come from documentation.
