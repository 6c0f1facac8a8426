"""What ops may use of llm."""

from owl_core.store.keys import KeySet, anyones
from owl_llm import jobs
from owl_llm.chat import Writer, open_writer
from owl_llm.knowledge.citations import cited_claims
from owl_llm.knowledge.endpoints import EndpointDown
from owl_llm.knowledge.evaluation import CASES_FILE, TARGET, RetrievalReport, Score, evaluate, read_cases
from owl_llm.knowledge.folder import SHELF_FILE, read_folder, read_own_files
from owl_llm.knowledge.index import Index
from owl_llm.knowledge.library import MAX_PASSAGES, today
from owl_llm.knowledge.markdown import Problems, as_text
from owl_llm.knowledge.notes import Sentence, read_note, read_sentences
from owl_llm.knowledge.topics import read_uploads
from owl_llm.knowledge.uploads import Uploads
from owl_llm.knowledge.wiki import Answer, Change, Pair, Source, Statement, TopicPage, Wiki
from owl_llm.lines import note
from owl_llm.pictures.reader import PictureReader
from owl_llm.prompt import fences
from owl_llm.prompt.layout import Prompt
from owl_llm.provider.client import ModelFailure, Provider
from owl_llm.provider.health import FLAGS
from owl_llm.provider.metering import Meter
from owl_llm.provider.routes import ModelRoute, chat_route, fallback_route, small_route
from owl_llm.reply.questions import count_questions
from owl_llm.review import WAIT_SECONDS as REVIEW_SECONDS
from owl_llm.review import read_review, review_job
from owl_llm.tools.box import Toolbox

KEYS = KeySet(in_flight=(*anyones("sight:*"), f"{FLAGS}*"))
