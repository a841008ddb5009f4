"""Requests from agents: what can be asked, the policy, approvals, deduplication and the audit log."""
