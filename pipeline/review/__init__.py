"""`hamd review`: a local page on which a person corrects an output folder's records."""
