"""Screening on demand."""

from fastapi import APIRouter

router = APIRouter()
