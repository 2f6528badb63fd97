about:
  title: CMATERdb 3.4.1 (Telugu numerals)
  language: Telugu
  credit: The CMATER research laboratory, Jadavpur University
  date: 2012
  citation: CMATERdb 3.4.1, the handwritten Telugu numeral database. CMATER, Jadavpur University.
    Its makers ask for N. Das and others, Applied Soft Computing, 2012, doi:10.1016/j.asoc.2011.11.030 and
    doi:10.1016/j.asoc.2012.03.039
  homepage: https://code.google.com/archive/p/cmaterdb
  terms:
    summary: Apache-2.0, yet also described by its makers as for non-commercial use.
    license: other
    redistribution: non-commercial
rows: 3000
downloads:
  - url: https://raw.githubusercontent.com/prabhuomkar/CMATERdb/e65568bc9cd8c4d53cb68a9c9b031634389d259b/datasets/telugu-numerals/training-images.npz
    sha256: 32f9b5b135c8084f0cf646bc6a70358767653b1f8c6d19bd64ad5d5cbf1d9467
    repack: true
  - url: https://raw.githubusercontent.com/prabhuomkar/CMATERdb/e65568bc9cd8c4d53cb68a9c9b031634389d259b/datasets/telugu-numerals/testing-images.npz
    sha256: 182806a45091da53b4ad98d4425130c0ebbf9bc1bf50fb58b3e5ea65ee33c7c6
    repack: true
checksums:  # Of the MNIST-MIX author's file.
  - f60db25958731d7c1018a9605661f74c519704a99ae0fbac3046a9d44ec898a1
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
mnist_mix_file: Telugu_train_test.npz
unconfirmed:
  - The layout of the makers' RAR is assumed to be that of 3.1.1, so the download is a re-pack whose layout is known.
