"""Training the text networks from labelled interviews."""
