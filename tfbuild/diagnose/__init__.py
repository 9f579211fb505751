"""Name the cause of a failure, and its fix, from a log of any size.

reader -> block -> phrases -> scan -> details -> ranking -> report.
What is known lives in data/diagnoses.toml.
"""

from tfbuild.diagnose.report import Finding, describe
from tfbuild.diagnose.scan import diagnose_file, diagnose_stream

__all__ = ["Finding", "describe", "diagnose_file", "diagnose_stream"]
