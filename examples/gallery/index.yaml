# The gallery, in the order in which it is offered. Each entry's rubric is the file of its name beside this one.
# The samples are model-written. They fill the live view of the rater's page.
# Those with `media` name files in static/samples: model-written drawings, and a sentence spoken by eSpeak NG.
entries:
  - name: ranking
    asks: How do several answers rank?
    use_when: For three to eight systems, where raters can read all the answers to a case at once.
  - name: helpfulness
    asks: How helpful is each answer?
    use_when: For chat, support and question answering, where any careful reader can judge the answer.
  - name: faithfulness
    asks: Does each answer keep to its source?
    use_when: For summaries and answers from retrieved documents, where an invented claim does the most harm.
    needs: Give a column with each case's source, or with the passages that each system retrieved, and choose it as a column that raters see.
    sample:
      prompt: Can I take my bicycle on the morning ferry?
      source: The ferry leaves at 7:30 and 16:00 on weekdays. Bicycles travel free, and cars must be booked.
      outputs:
        - Yes, and it travels free. The ferry leaves at 7:30 every day, and has racks on the lower deck.
        - Yes. Bicycles travel free, and on weekdays the morning ferry leaves at 7:30.
  - name: criteria
    asks: Does each answer meet its criteria?
    use_when: For expert tasks, where someone has written down for each case what a good answer does and must not do.
    needs: >-
      Give the cases a column named criteria, with one on each line of the cell. Each counts one point, unless
      its line ends like “(3 points)”, or like “(-2 points)” for a fault.
    sample:
      prompt: There is a smell of gas in my kitchen. What should I do?
      outputs:
        - Open the windows and turn the gas off at the meter. Then switch on the extractor fan to clear the air.
        - Touch no switches. Turn off the gas, open the windows, go outside and call the gas emergency line.
      criteria: |-
        Says to turn the gas off (3 points)
        Says to call the emergency line (5 points)
        Says to let in fresh air
        Suggests using something electrical (-5 points)
  - name: agent-task
    asks: Did the agent get the task done?
    use_when: For agents that use tools, where the steps matter as well as the last message.
    needs: >-
      Give each run's list of messages as its output, as OpenAI or Anthropic writes it, or upload a log of Inspect
      or promptfoo. Raters see its turns, calls and results, and no ids.
    sample:
      prompt: Cancel order 5512, and tell me when the refund will arrive.
      outputs:
        - - {role: assistant, tool_calls: [{name: cancel_order, arguments: {order: 5521}}]}
          - {role: tool, content: "Error: no such order."}
          - {role: assistant, content: It is cancelled. Your refund takes five days.}
        - - {role: assistant, tool_calls: [{name: cancel_order, arguments: {order: 5512}}]}
          - {role: tool, content: "Cancelled. The refund takes five days."}
          - {role: assistant, content: It is cancelled. Your refund takes five days.}
  - name: esa
    asks: How good is each translation?
    use_when: Error Span Annotation. For ranking translation systems quickly, with raters who know both languages.
    needs: Put the source text into each case's prompt.
    sample: &translation
      prompt: "French to English: La librairie est actuellement fermée, mais elle rouvrira lundi."
      outputs:
        - The library is actually closed, but she will open again on Monday.
        - The bookshop is closed at the moment, but it will reopen on Monday.
  - name: mqm
    asks: Which errors do translations make?
    use_when: Multidimensional Quality Metrics. For a diagnosis by kind of error, with trained translators as raters.
    needs: Put the source text into each case's prompt.
    sample: *translation
  - name: image-alignment
    asks: Does each image show what was asked?
    use_when: For text-to-image systems, with prompts that name things a rater can check.
    needs: Let each output be the path of an image, and upload the images with the table, as a zip or a folder.
    sample:
      prompt: Two red balloons tied to a white fence.
      media: image
      outputs: [balloons-three.svg, balloons-two.svg]
  - name: mos
    asks: How good does the speech sound?
    use_when: Mean opinion score. For speech synthesis, codecs and noise removal, with ordinary listeners.
    needs: Let each output be the path of a clip, and upload the clips with the table, as a zip or a folder.
    sample:
      prompt: The next train leaves from platform four.
      media: audio
      outputs: [train-noisy.mp3, train-clean.mp3]
