name: subagentd
version: "1"
description: Takes prompts from subagentd, and reports to it
