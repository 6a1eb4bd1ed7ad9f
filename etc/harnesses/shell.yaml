description: Runs the prompt as a shell script
command: [sh, "{prompt_file}"]
prompt: file
completion: exit
role: none
permissions: [bypass]
color: "#87af87"
sigil: "$"
