"""The stylesheet and the JavaScript modules that the browser, the report and the review page share."""
