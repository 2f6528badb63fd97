"""t-SNE maps on fused distances, after Husnain et al. (2019). Nothing here needs Spark."""
