title: MNIST
summary: Handwritten digits from NIST's collections, in the order and the split of the original IDX files.
complete: [mnist]
