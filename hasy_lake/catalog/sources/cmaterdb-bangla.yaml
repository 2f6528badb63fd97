about:
  title: CMATERdb 3.1.1 (Bangla numerals)
  language: Bangla
  credit: The CMATER research laboratory, Jadavpur University
  date: 2012
  citation: CMATERdb 3.1.1, the handwritten Bangla numeral database. CMATER, Jadavpur University.
    Its makers ask for N. Das and others, Applied Soft Computing, 2012, doi:10.1016/j.asoc.2011.11.030 and
    doi:10.1016/j.asoc.2012.03.039
  homepage: https://code.google.com/archive/p/cmaterdb
  terms:
    summary: Apache-2.0, yet also described by its makers as for non-commercial use.
    license: other
    redistribution: non-commercial
rows: 6000
downloads:
  - url: https://storage.googleapis.com/google-code-archive-downloads/v2/code.google.com/cmaterdb/CMATERdb%203.1.1.rar
    sha256: 425dc269c4f37fcc2336a38bf27d71d4780ddc21bf47e5d19f913b026ce6c924
checksums:  # Of the npz re-pack.
  - 502957392649eecad013ac425b54fecc6d06dbc06bc647a46b0cfc6b96e2c130
  - d1c9780ba5decc135175a021bd29961cd7316db009f428d8c04b84ba36a6d67a
layouts:
  - format: images
    ink: dark
    only: '\d\.bmp$'
    labels: {pattern: '(?P<label>\d)\.bmp$'}  # The file's number, modulo 10.
  - format: arrays
    ink: dark
    official_split: false  # This re-pack's 5:1 split is neither the makers' nor the paper's.
    optional_sets: true
    sets:
      training: {images: training-images.npz/images.npy, labels: training-images.npz/labels.npy}
      testing: {images: testing-images.npz/images.npy, labels: testing-images.npz/labels.npy}
mnist_mix_file: Bangla_train_test.npz
