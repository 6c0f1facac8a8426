"""A person's rights, for the operator: export and erase here, and verify in search.py."""

from owl_core.contracts.channels import BadAccount
from owl_ops.privacy.rights import erase_person, export_person

__all__ = ["BadAccount", "erase_person", "export_person"]
