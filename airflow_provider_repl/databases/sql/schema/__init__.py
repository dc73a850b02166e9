"""What SQL databases share in reading expressions and in adding to a schema."""
