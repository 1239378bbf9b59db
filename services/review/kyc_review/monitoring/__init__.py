"""The console’s pages and API for lists, coverage, customers and alerts."""

from fastapi import APIRouter

from kyc_review.monitoring import alert_pages, api, coverage_pages, customer_pages, list_pages

router = APIRouter()
for _module in (api, alert_pages, coverage_pages, customer_pages, list_pages):
    router.include_router(_module.router)
