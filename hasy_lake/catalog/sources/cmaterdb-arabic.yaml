about:
  title: CMATERdb 3.3.1 (Arabic numerals)
  language: Arabic
  credit: The CMATER research laboratory, Jadavpur University
  date: 2012
  citation: CMATERdb 3.3.1, the handwritten Arabic numeral database. CMATER, Jadavpur University.
    Its makers ask for N. Das and others, Applied Soft Computing, 2012, doi:10.1016/j.asoc.2011.11.030 and
    doi:10.1016/j.asoc.2012.03.039
  homepage: https://code.google.com/archive/p/cmaterdb
  terms:
    summary: Apache-2.0, yet also described by its makers as for non-commercial use.
    license: other
    redistribution: non-commercial
rows: 3000
downloads:
  - url: https://raw.githubusercontent.com/jwwthu/MNIST-MIX/f660789881450c7fef0458d940c4553d6ca57081/data/Arabic_train_test.npz
    sha256: 6770e90c8abd8cf3e92537bd7a458cec9b7acbe358954e47b70fee1d8d71a652
    repack: true
layouts:
  - format: images
    ink: dark
    only: '\d\.bmp$'
    labels: {pattern: '(?P<label>\d)\.bmp$'}  # The file's number, modulo 10.
mnist_mix_file: Arabic_train_test.npz
unconfirmed:
  - The layout of the makers' RAR is assumed to be that of 3.1.1, so the download is a re-pack whose layout is known.
