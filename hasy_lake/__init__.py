"""A data lake for handwriting. The public interface is the `hasy-lake` command and params.yaml."""
