from .blinding import Exposure, Key, LoggedExposure, Secret, SeenText, Setup, ShownCell
from .jobs import Batch, Call, Job, KeptReply, UploadPart, Worker
from .judges import Audit, AuditNote, ImportedScores, Judge, JudgeScore, Judging, Replay
from .outputs import Output, Run
from .records import BundlePart, Declaration, Original
from .systems import SystemVersion

__all__ = [
    "Audit",
    "AuditNote",
    "Batch",
    "BundlePart",
    "Call",
    "Declaration",
    "Exposure",
    "ImportedScores",
    "Job",
    "Judge",
    "JudgeScore",
    "Judging",
    "KeptReply",
    "Key",
    "LoggedExposure",
    "Original",
    "Output",
    "Replay",
    "Run",
    "Secret",
    "SeenText",
    "Setup",
    "ShownCell",
    "SystemVersion",
    "UploadPart",
    "Worker",
]
