"""Short screenings: one answer a question, one classifier a question, and their average."""
