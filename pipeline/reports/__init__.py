"""What a scored folder holds for people to read: a page an interview, an index and a table of scores."""

from hamd.reports.refresh import write_folder_reports

__all__ = ["write_folder_reports"]
