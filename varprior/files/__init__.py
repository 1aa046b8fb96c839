"""Files and data frames in, values out; and the saved format."""
