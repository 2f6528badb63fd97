about:
  title: CMATERdb 3.2.1 (Devanagari numerals)
  language: Devanagari
  credit: The CMATER research laboratory, Jadavpur University
  date: 2012
  citation: CMATERdb 3.2.1, the handwritten Devanagari numeral database. CMATER, Jadavpur University.
    Its makers ask for N. Das and others, Applied Soft Computing, 2012, doi:10.1016/j.asoc.2011.11.030 and
    doi:10.1016/j.asoc.2012.03.039
  homepage: https://code.google.com/archive/p/cmaterdb
  terms:
    summary: Apache-2.0, yet also described by its makers as for non-commercial use.
    license: other
    redistribution: non-commercial
rows: 3000
downloads:
  - url: https://raw.githubusercontent.com/prabhuomkar/CMATERdb/e65568bc9cd8c4d53cb68a9c9b031634389d259b/datasets/devanagari-numerals/training-images.npz
    sha256: e690d54f7c82e12e3c5ba99221672dc3fc7b6ad493e495077f7e26332558ae86
    repack: true
  - url: https://raw.githubusercontent.com/prabhuomkar/CMATERdb/e65568bc9cd8c4d53cb68a9c9b031634389d259b/datasets/devanagari-numerals/testing-images.npz
    sha256: 1636fa10484100486b96a3e938cee4c6adeddcfb1e91c9dbb5166fb9a260216d
    repack: true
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
mnist_mix_file: Devanagari_train_test.npz
unconfirmed:
  - The layout of the makers' RAR is assumed to be that of 3.1.1, so the download is a re-pack whose layout is known.
