from . import charts as charts
from .findings import summarize as summarize
from .page import render as render
