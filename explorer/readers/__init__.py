"""Users' tables and CFD files -> cases."""
