"""`hamd export`: an output folder in the formats of other programs."""

from enum import StrEnum


class Format(StrEnum):
    XLSX = "xlsx"
    REDCAP = "redcap"
    TEXTGRID = "textgrid"
    RTTM = "rttm"
    VTT = "vtt"
    TXT = "txt"
