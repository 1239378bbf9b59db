"""The console’s pages and API for lists, coverage and customers."""

from fastapi import APIRouter

router = APIRouter()
