"""Classifiers, trained on a published dataset and scored on it. No Spark, and Keras only where a network runs."""
