"""What ops may use of safety. The console imports this, so it loads no model."""

from owl_safety.audit import AUDIT, AuditEntry, knows_every_removal, masked
from owl_safety.audit import MAX_ENTRIES as MAX_AUDIT_ENTRIES
from owl_safety.audit import TRAILS as AUDIT_TRAILS
from owl_safety.audit import entries as audit_entries
from owl_safety.audit import merge as merge_audit
from owl_safety.audit import record as audit
from owl_safety.audit import removals as removals_since
from owl_safety.cases.backup import CaseRestore, exported_cases, is_lasting_timer
from owl_safety.cases.case import Case, CaseOutcome, Guardian, LogEntry
from owl_safety.cases.desk import CaseView, Desk
from owl_safety.cases.events import BadDate, BadText, Evidence, HeldByAnother, IsOpen, NoSuchCase, Unfinished
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.cases.history import Count
from owl_safety.cases.hotline import oldest_owed_seconds
from owl_safety.cases.made_up import make_up_case
from owl_safety.cases.messages import describe, one_line, tell_staff
from owl_safety.cases.phones import SHARED as SHARED_PHONES
from owl_safety.cases.phones import PhoneState, same_person
from owl_safety.cases.phones import add as add_phone
from owl_safety.cases.phones import ask_for_test as test_phone
from owl_safety.cases.phones import check as check_phones
from owl_safety.cases.phones import remove as remove_phone
from owl_safety.cases.phones import states as phone_states
from owl_safety.cases.roster import MAX_STUDENTS, ROSTER, NoRoom, Student
from owl_safety.cases.roster import BadName as BadStudentName
from owl_safety.cases.roster import clear as clear_roster
from owl_safety.cases.roster import name as name_student
from owl_safety.cases.roster import save as save_roster
from owl_safety.cases.roster import size as roster_size
from owl_safety.cases.rota import MAX_ENTRIES as MAX_ROTA_ENTRIES
from owl_safety.cases.rota import Duty, Shift, Span
from owl_safety.cases.rota import edit as edit_rota
from owl_safety.cases.rota import read as read_rota
from owl_safety.cases.rota import save as save_rota
from owl_safety.cases.team import ROLES as STAFF_ROLES
from owl_safety.cases.team import announce_departure
from owl_safety.cases.team import current as with_staff
from owl_safety.cases.team import members as staff_members
from owl_safety.cases.week import figures as week_figures
from owl_safety.inbound.erasure import finish_screening
from owl_safety.inbound.preview import preview
from owl_safety.keys import KEY_SETS
from owl_safety.limits.live import NAMES, BadLimit, LiveLimits, Scope
from owl_safety.limits.turned_away import today as turned_away_today
from owl_safety.lines import staff_name, staff_say
from owl_safety.pagers.ring_providers import BadRingAddress
from owl_safety.pagers.webhooks import Sender as WebhookSender
from owl_safety.risk.judgement import read_opinion
from owl_safety.risk.near_misses import NoSuchMiss, count_marks, export_marks
from owl_safety.risk.near_misses import dismiss as dismiss_near_miss
from owl_safety.risk.near_misses import keep as keep_near_miss
from owl_safety.risk.near_misses import load as load_near_miss
from owl_safety.risk.near_misses import mark as mark_near_miss
from owl_safety.risk.near_misses import review as review_near_misses
from owl_safety.risk.opinion import INSTRUCTIONS as OPINION_INSTRUCTIONS
from owl_safety.risk.opinion import triage_job
from owl_safety.risk.watch_list import listed as watched_students
from owl_safety.risk.watch_list import remove as unwatch
from owl_safety.staff.binding import CODE_SECONDS as INVITATION_SECONDS
from owl_safety.staff.binding import BadName as BadStaffName
from owl_safety.staff.binding import invite as invite_staff
from owl_safety.staff.binding import remove as remove_staff
from owl_safety.student.state import Onboarding, onboarding_key
from owl_safety.student.trend import Trend
from owl_safety.witness import FILE as WITNESS_FILE
from owl_safety.witness import Witness, end_loss, redis_id, settled_backups
from owl_safety.witness import lost_at as redis_lost_at
